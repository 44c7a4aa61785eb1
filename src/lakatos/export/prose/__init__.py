"""Reading Markdown, LaTeX or a mixture into one small tree. No markup of the text gets through but vetted formulas."""
