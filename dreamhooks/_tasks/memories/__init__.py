"""For the tasks that tend memories: how they are chosen, compared, reworded and shortened."""
