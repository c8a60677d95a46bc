"""Turn a step's graph into machine code for this processor. docs/engine.md has the stages."""
