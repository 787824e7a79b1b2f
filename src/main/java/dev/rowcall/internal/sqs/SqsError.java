package dev.rowcall.internal.sqs;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** SQS's errors. Some clients branch on the type, some on the code, and all on the HTTP status. */
enum SqsError {
    NO_QUEUE("sqs#QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue", 400),
    QUEUE_EXISTS("sqs#QueueNameExists", "QueueAlreadyExists", 400),
    UNSUPPORTED("sqs#UnsupportedOperation", "AWS.SimpleQueueService.UnsupportedOperation", 400),
    EMPTY_BATCH("sqs#EmptyBatchRequest", "AWS.SimpleQueueService.EmptyBatchRequest", 400),
    TOO_MANY_ENTRIES("sqs#TooManyEntriesInBatchRequest", "AWS.SimpleQueueService.TooManyEntriesInBatchRequest", 400),
    REPEATED_ENTRY_ID("sqs#BatchEntryIdsNotDistinct", "AWS.SimpleQueueService.BatchEntryIdsNotDistinct", 400),
    INVALID_ENTRY_ID("sqs#InvalidBatchEntryId", "AWS.SimpleQueueService.InvalidBatchEntryId", 400),
    BATCH_TOO_LONG("sqs#BatchRequestTooLong", "AWS.SimpleQueueService.BatchRequestTooLong", 400),
    PURGE_IN_PROGRESS("sqs#PurgeQueueInProgress", "AWS.SimpleQueueService.PurgeQueueInProgress", 403),
    INVALID_ATTRIBUTE_NAME("sqs#InvalidAttributeName", "InvalidAttributeName", 400),
    INVALID_ATTRIBUTE_VALUE("sqs#InvalidAttributeValue", "InvalidAttributeValue", 400),
    INVALID_CONTENTS("sqs#InvalidMessageContents", "InvalidMessageContents", 400),
    INVALID_HANDLE("sqs#ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid", 404),
    NOT_FOUND("sqs#ResourceNotFoundException", "ResourceNotFoundException", 404),
    INVALID_PARAMETER("InvalidParameterValueException", "InvalidParameterValue", 400),
    MISSING_PARAMETER("MissingRequiredParameterException", "MissingParameter", 400),
    SERIALIZATION("SerializationException", "MalformedInput", 400),
    UNKNOWN_ACTION("UnknownOperationException", "InvalidAction", 400),
    INCOMPLETE_SIGNATURE("IncompleteSignatureException", "IncompleteSignature", 400),
    NO_SIGNATURE("MissingAuthenticationTokenException", "MissingAuthenticationToken", 403),
    UNKNOWN_KEY("UnrecognizedClientException", "InvalidClientTokenId", 403),
    WRONG_SIGNATURE("InvalidSignatureException", "SignatureDoesNotMatch", 403),
    ACCESS_DENIED("AccessDeniedException", "AccessDenied", 403),
    THROTTLED("sqs#RequestThrottled", "RequestThrottled", 403),
    INTERNAL("InternalFailure", "InternalFailure", 500),
    UNAVAILABLE("ServiceUnavailableException", "ServiceUnavailable", 503);

    final String type;
    final String code;
    final int status;

    SqsError(String type, String code, int status) {
        this.type = (type.startsWith("sqs#") ? "com.amazonaws." : "com.amazon.coral.service#") + type;
        this.code = code;
        this.status = status;
    }

    SqsException because(String message) {
        return new SqsException(this, message, null);
    }

    /** Fails a request, or one entry of a batch, with an SQS error. */
    static final class SqsException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final SqsError error;
        final @Nullable Instant serverTime;

        private SqsException(SqsError error, String message, @Nullable Instant serverTime) {
            super(message, null, false, false);
            this.error = error;
            this.serverTime = serverTime;
        }

        SqsException withServerTime(Instant now) {
            return new SqsException(error, String.valueOf(getMessage()), now);
        }
    }
}
