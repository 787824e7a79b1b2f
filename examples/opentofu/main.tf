# A queue and its dead-letter queue on Rowcall. Only the provider block differs from a configuration for Amazon SQS.

variable "api_url" {
  default = "http://localhost:8080"
}

variable "api_key_name" {
  default = "any"
}

variable "api_key" {
  default   = "any"
  sensitive = true
}

variable "visibility_seconds" {
  default = 60
}

provider "aws" {
  region     = "us-east-1"
  access_key = var.api_key_name
  secret_key = var.api_key

  # Without these settings, the provider would also call AWS.
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    sqs = var.api_url
    sts = var.api_url
    iam = var.api_url
  }
}

resource "aws_sqs_queue" "invoices_dead" {
  name                        = "invoices-dead.fifo"
  fifo_queue                  = true
  content_based_deduplication = true
}

resource "aws_sqs_queue" "invoices" {
  name                       = "invoices.fifo"
  fifo_queue                 = true
  visibility_timeout_seconds = var.visibility_seconds
  redrive_policy = jsonencode({
    deadLetterTargetArn = aws_sqs_queue.invoices_dead.arn
    maxReceiveCount     = 5
  })
  tags = { team = "billing" }
}

resource "aws_sqs_queue" "reminders" {
  name          = "reminders"
  delay_seconds = 30
}
