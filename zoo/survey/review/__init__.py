"""Expert review of a survey, and the precision that it shows."""
