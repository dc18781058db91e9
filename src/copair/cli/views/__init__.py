"""Results as text, Markdown, SARIF and annotations. What a model or a file says stays text in each."""
