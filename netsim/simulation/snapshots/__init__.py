"""The few looks at weights and neurons that every run keeps, for sliders and the audit."""
