"""What was said and when: voice activity, Whisper's transcripts, forced alignment, and word error rates."""
