"""Everything that talks to a catalogue."""
