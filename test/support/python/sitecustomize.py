"""Python runs this at its start. Importing Airflow otherwise spends a sixth of its time in gc."""

import gc

gc.set_threshold(200_000)
