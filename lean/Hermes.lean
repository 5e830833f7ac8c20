import Hermes.Arithmetic
import Hermes.Algebra
import Hermes.Numbers
import Hermes.Polynomial
import Hermes.Angles
import Hermes.Common
