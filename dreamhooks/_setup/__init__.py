"""Settings, the doctor and the timer."""
