"""The parts of the Indicators page."""
