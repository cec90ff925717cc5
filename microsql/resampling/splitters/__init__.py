"""From `Samples` and a seed to splits. Every splitter keeps a group, such as a patient, whole."""
