format: 1
first_view: multilingual-2
