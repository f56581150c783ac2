"""What every study is made of: samples, models, champions and their files."""
