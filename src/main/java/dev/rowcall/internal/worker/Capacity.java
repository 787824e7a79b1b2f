package dev.rowcall.internal.worker;

/**
 * How many handlers this process runs at once.
 *
 * @param transactional how many of them may hold a connection of the host's pool for their whole run
 */
public record Capacity(int handlers, int transactional) {}
