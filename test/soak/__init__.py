"""Long runs, crowds of clients, and processes that die. docs/soak.md is the manual."""
