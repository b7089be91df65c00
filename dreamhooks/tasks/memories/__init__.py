"""For the tasks that tend memories: how they are shown to a model, compared and reworded."""
