"""The commands for people: pin, init, venv, doctor and the rest. No build imports them."""
