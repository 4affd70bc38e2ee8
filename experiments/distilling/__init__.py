"""The small bundled model, taught patch by patch by the default one."""
