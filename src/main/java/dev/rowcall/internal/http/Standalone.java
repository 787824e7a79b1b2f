package dev.rowcall.internal.http;

/** A marker bean that is present in Rowcall's own service, and absent when Rowcall runs in a user's application. */
public final class Standalone {}
