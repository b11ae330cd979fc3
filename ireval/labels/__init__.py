"""Class labels as small integer codes, for classification and raters."""
