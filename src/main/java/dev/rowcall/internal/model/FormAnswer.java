package dev.rowcall.internal.model;

/** Where the console sends the browser after a form has acted, and what it says there. */
public record FormAnswer(String path, String notice) {}
