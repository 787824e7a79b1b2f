CREATE TABLE orders (
    id     uuid PRIMARY KEY,
    item   text NOT NULL,
    cents  bigint NOT NULL CONSTRAINT costs_something CHECK (cents > 0),
    status text NOT NULL CONSTRAINT known_status CHECK (status IN ('PLACED', 'PAID', 'DECLINED')),
    charge text,
    failed_payment bigint,
    CONSTRAINT charged_only_when_paid CHECK ((status = 'PAID') = (charge IS NOT NULL))
);

CREATE TABLE receipts (
    number   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    order_id uuid NOT NULL REFERENCES orders,
    text     text NOT NULL
);

CREATE INDEX receipts_by_order ON receipts (order_id);
