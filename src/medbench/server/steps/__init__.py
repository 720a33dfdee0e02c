"""The heavy steps of a job. Apart from `jobs`, so that their processes load nothing of the database."""
