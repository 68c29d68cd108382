"""Operations on files that need the mirror, the renderer and sometimes the catalogue."""
