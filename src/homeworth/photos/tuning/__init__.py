"""Fine-tuning an encoder on prices."""
