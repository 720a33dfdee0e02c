"""Making labelled suites: importing, fetching, and building a test that cannot be memorised."""
