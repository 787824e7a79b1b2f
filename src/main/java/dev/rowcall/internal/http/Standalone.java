package dev.rowcall.internal.http;

/** As a bean, says that this application is Rowcall's own service, and not a host. */
public final class Standalone {}
