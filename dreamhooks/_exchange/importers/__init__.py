"""One module for each kind of store that `import` reads."""
