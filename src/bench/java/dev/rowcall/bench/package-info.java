/**
 * The benchmark's main class. {@code ./mvnw -Pbench verify} runs it; the profile in {@code pom.xml} lists its options.
 * Imports point from here to {@code scenario}, {@code harness} and {@code contender}, in that order.
 */
package dev.rowcall.bench;
