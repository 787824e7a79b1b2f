spring.cloud.aws:
  # All that is not as it was for Amazon SQS. A key's name is the access key id.
  sqs.endpoint: ${API_URL:http://localhost:8080}
  credentials:
    access-key: ${API_KEY_NAME:shipping}
    secret-key: ${API_KEY:none}
  region.static: eu-west-1
