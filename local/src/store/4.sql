-- Paths are in composed Unicode. Where a project has both spellings of one, the decomposed file or folder keeps its own.
UPDATE OR IGNORE folders SET path = composed(path) WHERE path != composed(path);
UPDATE OR IGNORE files SET path = composed(path), name = composed(name), title = composed(title),
    removed_from = composed(removed_from)
WHERE path != composed(path) OR removed_from != composed(removed_from);
UPDATE missed_files SET path = composed(path) WHERE path != composed(path);
