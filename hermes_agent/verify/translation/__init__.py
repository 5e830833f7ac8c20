"""The route for steps that the grammar cannot read: translate, back-translate, prove."""
