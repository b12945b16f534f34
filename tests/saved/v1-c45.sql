CASE
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND ("bill_length_mm" <= 43.35 OR "bill_length_mm" IS NULL) THEN 'Adelie'
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND "bill_length_mm" > 43.35 AND "island" = 'Biscoe' THEN 'Gentoo'
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND "bill_length_mm" > 43.35 AND ("island" = 'Dream' OR "island" IS NULL) THEN 'Chinstrap'
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND "bill_length_mm" > 43.35 AND "island" = 'Torgersen' THEN 'Adelie'
  WHEN "flipper_length_mm" > 206.5 AND ("island" = 'Biscoe' OR "island" IS NULL) THEN 'Gentoo'
  WHEN "flipper_length_mm" > 206.5 AND "island" = 'Dream' THEN 'Chinstrap'
  WHEN "flipper_length_mm" > 206.5 AND "island" = 'Torgersen' THEN 'Adelie'
  WHEN "flipper_length_mm" > 206.5 THEN 'Gentoo'
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND "bill_length_mm" > 43.35 THEN 'Chinstrap'
  ELSE 'Adelie'
END
