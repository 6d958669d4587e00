"""The experiments of "Failure Detection for Facial Landmark Detectors" (Steger et al.)."""
