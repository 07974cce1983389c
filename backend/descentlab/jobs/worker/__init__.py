"""What runs inside a worker process. The server starts one with `-m descentlab.jobs.worker`."""
