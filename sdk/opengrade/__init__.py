"""The OpenGrade client."""
