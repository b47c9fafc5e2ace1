repo:
  namespace: oceanfs
  api: v2.0
