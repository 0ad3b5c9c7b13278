repo:
  namespace: ucg
