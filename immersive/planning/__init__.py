"""Maps, radio links and traverses. Nothing here needs OpenGL."""
