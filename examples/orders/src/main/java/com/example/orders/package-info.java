/**
 * Takes orders over HTTP, and charges and receipts them in jobs. Start reading at {@link com.example.orders.Checkout}.
 * It touches only Rowcall's public API.
 */
@NullMarked
package com.example.orders;

import org.jspecify.annotations.NullMarked;
