--liquibase formatted sql
--changeset test:1
SELECT rowcall.enqueue('backfill', '1');
