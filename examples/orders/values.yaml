application: host
image: registry.example.com/orders:1.0.0

database:
  url: jdbc:postgresql://postgres:5432/orders
  username: orders
  password: {secretName: orders, key: database}

env:
  ORDERS_PASSWORDS_SHOP: {secretName: orders, key: shop}
  ORDERS_PASSWORDS_OPERATOR: {secretName: orders, key: operator}
  ORDERS_PASSWORDS_WAREHOUSE: {secretName: orders, key: warehouse}

# A payment may take its whole timeout of one minute. With less, a rollout would interrupt calls to the gateway.
shutdownGraceSeconds: 60
