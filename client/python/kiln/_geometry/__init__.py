"""Depth frames, point clouds and volumes."""
