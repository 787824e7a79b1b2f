package com.example.shipping;

import io.awspring.cloud.sqs.annotation.SqsListener;
import io.awspring.cloud.sqs.listener.SqsHeaders.MessageSystemAttributes;
import io.awspring.cloud.sqs.listener.Visibility;
import io.awspring.cloud.sqs.operations.SqsTemplate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.messaging.handler.annotation.Header;

/** Prints labels from a standard queue, and follows each parcel's scans, in order, from a FIFO queue. */
@SpringBootApplication
class Shipping {
    private final List<Scan> scans = new CopyOnWriteArrayList<>();
    private final SqsTemplate sqs;

    Shipping(SqsTemplate sqs) {
        this.sqs = sqs;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Shipping.class, arguments);
    }

    /** A jammed label prints at the second try. */
    @SqsListener("labels")
    void print(
            Label label,
            @Header("copies") int copies,
            @Header(MessageSystemAttributes.SQS_APPROXIMATE_RECEIVE_COUNT) int receives,
            Visibility visibility) {
        if (label.jams() && receives == 1) {
            visibility.changeTo(1);
            throw new IllegalStateException("The printer has jammed");
        }
        sqs.send("printed", "%s of %s at try %s".formatted(copies, label.parcel(), receives));
    }

    @SqsListener("scans.fifo")
    void track(Scan scan) {
        scans.add(scan);
    }

    List<Integer> stopsOf(String parcel) {
        return scans.stream()
                .filter(scan -> scan.parcel().equals(parcel))
                .map(Scan::stop)
                .toList();
    }

    record Label(String parcel, boolean jams) {}

    record Scan(String parcel, int stop) {}
}
