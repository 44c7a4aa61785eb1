"""Every setting, declared once. Flags, keys of lakatos.toml, Python keywords and web fields follow from here."""
