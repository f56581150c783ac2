"""What every study's views share: their declaration, a prediction, and a patient's panel."""
