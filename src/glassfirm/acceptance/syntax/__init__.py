"""What acceptance needs to know of source code. All of it is pure, and works on bytes."""
