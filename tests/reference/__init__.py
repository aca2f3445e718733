"""Textbook mathematics on big integers. It shares nothing with the product or its build."""
