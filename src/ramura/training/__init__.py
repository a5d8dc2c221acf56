"""Recipes, and the loop that trains a model by one."""
