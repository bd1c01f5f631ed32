"""What the end-to-end tests share: running commands, building programs and driving tickline."""
