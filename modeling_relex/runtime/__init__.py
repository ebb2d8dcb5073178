"""Prediction at scale."""
